# Nested locks share one handler, which is entered at two lock depths. ART runs this with a warning.
# test left-alone: 1
.class public LSharedLockHandler;
.super Ljava/lang/Object;

.method private static nested(Ljava/lang/Object;Ljava/lang/Object;I)I
    .registers 5
    .line 1
    const/4 v1, 0
    monitor-enter p0
    :try
    invoke-static {p2}, Lsupport/Trace;->nonZero(I)I
    monitor-enter p1
    const/4 v1, 1
    .line 2
    add-int/lit8 v0, p2, -1
    invoke-static {v0}, Lsupport/Trace;->nonZero(I)I
    :end
    .catchall {:try .. :end} :handler
    monitor-exit p1
    monitor-exit p0
    return v0
    :handler
    move-exception v0
    if-eqz v1, :outer
    monitor-exit p1
    :outer
    monitor-exit p0
    throw v0
.end method

.method public static run(I)I
    .registers 3
    .line 1
    const-string v0, "outer"
    const-string v1, "inner"
    invoke-static {v0, v1, p0}, LSharedLockHandler;->nested(Ljava/lang/Object;Ljava/lang/Object;I)I
    move-result v0
    return v0
.end method
