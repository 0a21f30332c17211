.class public interface abstract LZInterface;
.super Ljava/lang/Object;

.method public abstract twice()I
.end method
