.class public final Lj$/util/Optional;
.super Ljava/lang/Object;
