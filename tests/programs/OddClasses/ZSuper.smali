.class public LZSuper;
.super Ljava/lang/Object;

.field public count:I

.method public twice()I
    .registers 2
    .line 1
    iget v0, p0, LZSuper;->count:I
    add-int v0, v0, v0
    return v0
.end method
