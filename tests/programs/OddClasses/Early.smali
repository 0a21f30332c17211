# Its superclass and its interface sort after it, and must come before it in the file.
.class public LEarly;
.super LZSuper;
.implements LZInterface;
.implements Ljava/util/Iterator;

.annotation system Ldalvik/annotation/EnclosingMethod;
    value = LOddClasses;->removed()V
.end annotation

.method public remove()V
    .registers 2
    .line 1
    move-object v0, p0
    invoke-super {v0}, Ljava/util/Iterator;->remove()V
    return-void
.end method
