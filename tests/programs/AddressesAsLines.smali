# Without a line table, a frame's line is its address. R8's mapping files rely on that from level 26.
# test min-api: 26 29
.class public LAddressesAsLines;
.super Ljava/lang/Object;

.method public static shrinksALittle(I)I
    .registers 2
    move v0, p0
    invoke-static {v0}, Lsupport/Trace;->nonZero(I)I
    return v0
.end method

.method public static shrinksALot(I)I
    .registers 6
    const-wide v0, 0x123456789L
    const-wide v2, 0x987654321L
    mul-long v0, v0, v2
    const-wide v2, 0x111111111L
    add-long v0, v0, v2
    const v4, 1
    sub-int v4, p0, v4
    invoke-static {v4}, Lsupport/Trace;->nonZero(I)I
    const v4, 100
    div-int v4, v4, p0
    invoke-static {}, Lsupport/Trace;->where()V
    return v4
.end method

.method public static equalTails(ZI)I
    .registers 2
    if-eqz p0, :other
    div-int/2addr p1, p1
    return p1
    :other
    div-int/2addr p1, p1
    return p1
.end method
