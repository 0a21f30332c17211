# Control flow that no Java compiler produces.
.class public LOddGraphs;
.super Ljava/lang/Object;

# A loop with two entries, which swaps its variables on one side only.
.method public static irreducible(II)I
    .registers 4
    const/4 v0, 5
    if-gt p0, p1, :second
    :first
    move v1, p0
    move p0, p1
    move p1, v1
    add-int/lit8 v0, v0, -1
    if-ltz v0, :done
    :second
    mul-int/lit8 p0, p0, 3
    add-int/lit8 v0, v0, -1
    if-gez v0, :first
    :done
    sub-int/2addr p0, p1
    return p0
.end method

.method public static switchIntoALoop(I)J
    .registers 6
    const-wide/16 v0, 1
    const-wide/16 v2, 2
    const/4 v4, 3
    sparse-switch p0, :table
    :a
    add-long/2addr v0, v2
    :b
    mul-long/2addr v2, v0
    :c
    xor-long/2addr v0, v2
    add-int/lit8 v4, v4, -1
    if-gtz v4, :a
    return-wide v0
    :table
    .sparse-switch
        -1 -> :c
        0 -> :a
        2 -> :b
        7 -> :c
    .end sparse-switch
.end method

.method public static branchesThatGoNowhere(I)I
    .registers 1
    if-eqz p0, :next
    :next
    packed-switch p0, :empty
    packed-switch p0, :same
    :after
    goto :hop
    :back
    return p0
    :hop
    goto/32 :back
    :empty
    .packed-switch 0
    .end packed-switch
    :same
    .packed-switch 1
        :after
        :after
    .end packed-switch
.end method

.method public static endlessLoopsAreNeverEntered(Z)I
    .registers 2
    const/4 v0, 2
    if-eq p0, v0, :itself
    if-gt p0, v0, :ping
    return p0
    :itself
    goto/32 :itself
    :ping
    goto :pong
    :pong
    goto :ping
.end method

.method public static strayResultInDeadCode(I)I
    .registers 2
    return p0
    move-result-object v0
    throw v0
.end method

# The handler has no move-exception, and the normal path falls into it.
.method public static handlerIsAlsoFallenInto(I)I
    .registers 2
    .line 1
    const/4 v0, -1
    :try
    div-int v0, v0, p0
    add-int/lit8 v0, v0, 10
    :handler
    .catchall {:try .. :handler} :handler
    return v0
.end method

.method public static handlerCoversItself(I)I
    .registers 3
    .line 1
    and-int/lit8 p0, p0, 3
    const/4 v0, 0
    :try
    add-int/lit8 v0, v0, 1
    shr-int/lit8 v1, v0, 2
    add-int/2addr v1, p0
    div-int v1, v0, v1
    :end
    .catch Ljava/lang/ArithmeticException; {:try .. :end} :try
    return v1
.end method

# The try range ends between the call and its result.
.method public static resultIsOutsideTheRange(I)I
    .registers 2
    .line 1
    const/4 v0, 7
    :try
    invoke-static {p0}, Lsupport/Trace;->nonZero(I)I
    :end
    .catchall {:try .. :end} :handler
    move-result v0
    :handler
    return v0
.end method

.method public static oneHandlerForTwoTypes(Ljava/lang/Object;)Ljava/lang/Object;
    .registers 2
    :try
    .line 1
    check-cast p0, [I
    .line 2
    array-length v0, p0
    :end
    .catch Ljava/lang/ClassCastException; {:try .. :end} :handler
    .catch Ljava/lang/NullPointerException; {:try .. :end} :handler
    return-object p0
    :handler
    move-exception v0
    invoke-virtual {v0}, Ljava/lang/RuntimeException;->getCause()Ljava/lang/Throwable;
    return-object v0
.end method

# Two instructions share a payload, which is too long for some of the arrays.
.method public static sharedArrayData([I)[I
    .registers 2
    .line 1
    const/4 v0, 3
    new-array v0, v0, [I
    fill-array-data v0, :data
    .line 2
    fill-array-data p0, :data
    return-object v0
    :data
    .array-data 4
        1 -2 3
    .end array-data
.end method

.method public static linesFarApart(I)V
    .registers 2
    .line 60000
    add-int/lit8 v0, p0, -1
    invoke-static {v0}, Lsupport/Trace;->nonZero(I)I
    .line 3
    .line 4
    move v0, p0
    invoke-static {v0}, Lsupport/Trace;->nonZero(I)I
    .line 2000000
    invoke-static {}, Lsupport/Trace;->where()V
    return-void
.end method
