# Classes and references that are odd but valid. Default methods need level 24.
# test min-api: 24 29
.class public LOddClasses;
.super Ljava/lang/Object;

# Early has no constructor. R8 leaves such code all the time.
.method private static make()LEarly;
    .registers 1
    .line 1
    new-instance v0, LEarly;
    invoke-direct {v0}, Ljava/lang/Object;-><init>()V
    return-object v0
.end method

.method public static superCallOfALibraryDefault()V
    .registers 1
    .line 1
    invoke-static {}, LOddClasses;->make()LEarly;
    move-result-object v0
    invoke-interface {v0}, Ljava/util/Iterator;->remove()V
    return-void
.end method

.method public static inheritedMembers(I)I
    .registers 2
    .line 1
    invoke-static {}, LOddClasses;->make()LEarly;
    move-result-object v0
    iput p0, v0, LEarly;->count:I
    invoke-interface {v0}, LZInterface;->twice()I
    move-result v0
    return v0
.end method

.method public static filledArraysOfReferences(Ljava/lang/String;)Ljava/lang/Object;
    .registers 7
    .line 1
    const/4 v0, 0
    filled-new-array {p0, v0, p0}, [Ljava/lang/String;
    move-result-object v1
    invoke-static {}, LOddClasses;->make()LEarly;
    move-result-object v2
    filled-new-array {v2}, [LZInterface;
    move-result-object v3
    filled-new-array {}, [Ljava/lang/Object;
    move-result-object v4
    filled-new-array {v0}, [I
    move-object v5, v1
    filled-new-array/range {v0 .. v6}, [Ljava/lang/Object;
    move-result-object v0
    return-object v0
.end method

.method public static stringAsCharSequence(Ljava/lang/String;)Z
    .registers 2
    .line 1
    const-string v0, "Aardvark"
    invoke-virtual {v0, p0}, Ljava/lang/String;->contains(Ljava/lang/CharSequence;)Z
    move-result v0
    return v0
.end method

# Each bad reference throws only if it is reached, even when its result is unused.
.method public static danglingReferences(I)I
    .registers 2
    .line 1
    const-string v0, "text"
    packed-switch p0, :table
    return p0
    :method
    .line 2
    invoke-static {}, LOddClasses;->absent()V
    return p0
    :interface
    .line 3
    invoke-interface {v0}, Ljava/lang/String;->length()I
    return p0
    :field
    .line 4
    sget v0, LZSuper;->absent:I
    return p0
    :class
    .line 5
    const-class v0, LAbsent;
    return p0
    :test
    .line 6
    instance-of v0, v0, LAbsent;
    return p0
    :table
    .packed-switch 1
        :method
        :interface
        :field
        :class
        :test
    .end packed-switch
.end method

.method public static absentCatchType(I)I
    .registers 2
    .line 1
    :try
    div-int v0, p0, p0
    :end
    .catch LAbsentException; {:try .. :end} :absent
    .catch Ljava/lang/ArithmeticException; {:try .. :end} :present
    return v0
    :absent
    const/4 v0, -1
    return v0
    :present
    const/4 v0, -2
    return v0
.end method
