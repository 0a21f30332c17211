# Registers used in ways that ART allows and no compiler produces.
# The four levels give the four versions of the format.
# test min-api: 21 24 26 29
.class public LUntypedRegisters;
.super Ljava/lang/Object;

.method public constructor <init>()V
    .registers 1
    invoke-direct {p0}, Ljava/lang/Object;-><init>()V
    return-void
.end method

.method public static oneZeroAsIntFloatAndNull()J
    .registers 8
    .line 1
    const/4 v0, 0
    const-wide/16 v1, 0
    move v3, v0
    move-object v4, v0
    move-wide v5, v1
    move v7, v0
    invoke-static/range {v0 .. v7}, Lsupport/Trace;->mix(IJFLjava/lang/Object;DI)J
    move-result-wide v0
    return-wide v0
.end method

# The same phi is read as an int and as a float.
.method public static mergedConstantsKeepNoType(Z)F
    .registers 3
    .line 1
    const v0, 0x3fc00000
    if-eqz p0, :merge
    const v0, 0x40200000
    :merge
    add-int/lit8 v1, v0, 1
    invoke-static {v1}, Lsupport/Trace;->log(I)V
    add-float v1, v0, v0
    return v1
.end method

.method public static mergedWideConstantsKeepNoType(Z)D
    .registers 5
    .line 1
    const-wide/high16 v0, 0x4000000000000000L
    if-eqz p0, :merge
    const-wide/16 v0, 5
    :merge
    add-long v2, v0, v0
    invoke-static {v2, v3}, Lsupport/Trace;->log(J)V
    add-double v2, v0, v0
    return-wide v2
.end method

# One zero starts an int, a float and a reference, each of which changes in the loop.
.method public static zeroFeedsThreePhis(I)V
    .registers 5
    .line 1
    and-int/lit8 p0, p0, 3
    const/4 v0, 0
    move v1, v0
    move v2, v0
    :loop
    invoke-static {v1}, Lsupport/Trace;->log(F)V
    invoke-static {v2}, Lsupport/Trace;->log(Ljava/lang/Object;)V
    if-ge v0, p0, :done
    add-int/lit8 v0, v0, 1
    int-to-float v1, v0
    const-string v2, "set"
    goto :loop
    :done
    return-void
.end method

.method public static zeroRoundALoopIsStillNull(I)Ljava/lang/Object;
    .registers 3
    .line 1
    and-int/lit8 p0, p0, 3
    const/4 v0, 0
    :loop
    move v1, v0
    invoke-static {v1}, Lsupport/Trace;->log(I)V
    move v0, v1
    add-int/lit8 p0, p0, -1
    if-gez p0, :loop
    return-object v0
.end method

# Merging the two tests would merge an int with a reference.
.method public static equalTestsOfIntAndReference(ZILjava/lang/Object;)I
    .registers 4
    if-eqz p0, :reference
    move v0, p1
    if-nez v0, :set
    goto :clear
    :reference
    move-object v0, p2
    if-nez v0, :set
    goto :clear
    :set
    const/4 v0, 1
    return v0
    :clear
    const/4 v0, 2
    return v0
.end method

.method public static conflictIsNeverRead(I)I
    .registers 4
    .line 1
    const-string v0, "text"
    const-wide v1, 0x100000001L
    if-lez p0, :merge
    int-to-float v0, p0
    const/4 v2, 3
    :merge
    return p0
.end method

.method public static pairsOverlapByHalf(J)J
    .registers 6
    move-wide v0, p0
    move-wide v1, v0
    move-wide v2, v1
    neg-long v1, v2
    long-to-int v3, v1
    int-to-long v0, v3
    add-long v1, v0, p0
    shl-long v0, v1, v3
    move-wide v1, v0
    return-wide v1
.end method

# Only the test gives the register its type; there is no cast.
.method public static narrowedByInstanceOf(Ljava/lang/Object;)I
    .registers 2
    .line 1
    instance-of v0, p0, Ljava/lang/String;
    if-eqz v0, :other
    invoke-virtual {p0}, Ljava/lang/String;->length()I
    move-result v0
    return v0
    :other
    const/4 v0, -1
    return v0
.end method

# The constructor initializes every copy, and the object crosses a merge before it runs.
.method public static copiesOfAnUninitializedObject(Z)Ljava/lang/Object;
    .registers 4
    .line 1
    new-instance v0, Ljava/lang/StringBuilder;
    move-object v1, v0
    const-string v2, "one"
    if-eqz p0, :merge
    const-string v2, "other"
    :merge
    invoke-direct {v1, v2}, Ljava/lang/StringBuilder;-><init>(Ljava/lang/String;)V
    invoke-virtual {v0, p0}, Ljava/lang/StringBuilder;->append(Z)Ljava/lang/StringBuilder;
    return-object v1
.end method

.method private overwritesThis(I)Ljava/lang/Object;
    .registers 3
    .line 1
    move-object v0, p0
    add-int/lit8 p0, p1, 1
    invoke-static {p0}, Lsupport/Trace;->log(I)V
    const-string p0, "not this"
    if-lez p1, :done
    move-object p0, v0
    :done
    return-object p0
.end method

.method public static callsOverwritesThis(I)Ljava/lang/Object;
    .registers 2
    .line 1
    new-instance v0, LUntypedRegisters;
    invoke-direct {v0}, LUntypedRegisters;-><init>()V
    invoke-direct {v0, p0}, LUntypedRegisters;->overwritesThis(I)Ljava/lang/Object;
    move-result-object v0
    return-object v0
.end method

# The store narrows, so the load is not the value that was stored.
.method public static intStoredAsByte(I)I
    .registers 3
    .line 1
    const/4 v0, 1
    new-array v0, v0, [B
    const/4 v1, 0
    aput-byte p0, v0, v1
    aget-byte v1, v0, v1
    return v1
.end method

.method public static loadFromNull(Z)V
    .registers 3
    const/4 v0, 0
    if-eqz p0, :wide
    .line 1
    aget v1, v0, v0
    invoke-static {v1}, Lsupport/Trace;->log(F)V
    return-void
    :wide
    .line 2
    aget-wide v0, v0, v0
    invoke-static {v0, v1}, Lsupport/Trace;->log(D)V
    return-void
.end method
