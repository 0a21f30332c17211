# Method handles and call sites, whose arguments follow a prototype and not the method named.
# test min-api: 28 29
.class public LHandles;
.super Ljava/lang/Object;

.field private static stored:J

.method public static polymorphic(JI)J
    .registers 5
    .line 1
    const-method-handle v0, invoke-static@Ljava/lang/Long;->rotateLeft(JI)J
    invoke-polymorphic {v0, p0, p1, p2}, Ljava/lang/invoke/MethodHandle;->invokeExact([Ljava/lang/Object;)Ljava/lang/Object;, (JI)J
    move-result-wide v0
    return-wide v0
.end method

.method public static polymorphicRange(JI)J
    .registers 12
    .line 1
    const-method-handle v0, invoke-static@Lsupport/Trace;->mix(IJFLjava/lang/Object;DI)J
    move v1, p2
    move-wide v2, p0
    int-to-float v4, p2
    const/4 v5, 0
    long-to-double v6, p0
    const/4 v8, 0
    invoke-polymorphic/range {v0 .. v8}, Ljava/lang/invoke/MethodHandle;->invokeExact([Ljava/lang/Object;)Ljava/lang/Object;, (IJFLjava/lang/Object;DI)J
    move-result-wide v2
    .line 2
    invoke-polymorphic/range {v0 .. v8}, Ljava/lang/invoke/MethodHandle;->invoke([Ljava/lang/Object;)Ljava/lang/Object;, (IJFLjava/lang/String;DI)D
    move-result-wide v0
    double-to-long v0, v0
    return-wide v0
.end method

# The calls differ only in their prototypes, and one of them is wrong.
.method public static tailsDifferInPrototype(ZJ)J
    .registers 5
    .line 1
    const-method-handle v0, static-put@LHandles;->stored:J
    if-eqz p0, :wrong
    invoke-polymorphic {v0, p1, p2}, Ljava/lang/invoke/MethodHandle;->invokeExact([Ljava/lang/Object;)Ljava/lang/Object;, (J)V
    sget-wide v0, LHandles;->stored:J
    return-wide v0
    :wrong
    invoke-polymorphic {v0, p1, p2}, Ljava/lang/invoke/MethodHandle;->invokeExact([Ljava/lang/Object;)Ljava/lang/Object;, (J)I
    sget-wide v0, LHandles;->stored:J
    return-wide v0
.end method

.method public static methodType()Ljava/lang/String;
    .registers 1
    .line 1
    const-method-type v0, ([JLjava/lang/String;)D
    invoke-virtual {v0}, Ljava/lang/invoke/MethodType;->toString()Ljava/lang/String;
    move-result-object v0
    return-object v0
.end method

# Each call site is linked once, however alike they are.
.method public static custom(JI)J
    .registers 11
    .line 1
    invoke-custom {p0, p1, p2}, call_site_0("rotate", (JI)J, invoke-static@Ljava/lang/Long;->rotateRight(JI)J, -5L)@LHandles;->link(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;J)Ljava/lang/invoke/CallSite;
    .line 2
    invoke-custom {p0, p1, p2}, call_site_1("rotate", (JI)J, invoke-static@Ljava/lang/Long;->rotateRight(JI)J, -5L)@LHandles;->link(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;J)Ljava/lang/invoke/CallSite;
    move-result-wide v1
    move v0, p2
    const/4 v3, 0
    const-string v4, "site"
    const-wide/16 v5, 0
    neg-int v7, p2
    .line 3
    invoke-custom/range {v0 .. v7}, call_site_2("mix", (IJFLjava/lang/Object;DI)J, invoke-static@Lsupport/Trace;->mix(IJFLjava/lang/Object;DI)J, 0x100000000L)@LHandles;->link(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;J)Ljava/lang/invoke/CallSite;
    move-result-wide v8
    # smali leaves invoke-custom out when it counts outgoing registers. This call needs as many.
    invoke-static/range {v0 .. v7}, Lsupport/Trace;->mix(IJFLjava/lang/Object;DI)J
    return-wide v8
.end method

.method private static link(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;J)Ljava/lang/invoke/CallSite;
    .registers 7
    .line 1
    invoke-static {p1}, Lsupport/Trace;->log(Ljava/lang/Object;)V
    invoke-static {p4, p5}, Lsupport/Trace;->log(J)V
    invoke-static {}, Lsupport/Trace;->where()V
    new-instance v0, Ljava/lang/invoke/ConstantCallSite;
    invoke-direct {v0, p3}, Ljava/lang/invoke/ConstantCallSite;-><init>(Ljava/lang/invoke/MethodHandle;)V
    return-object v0
.end method
