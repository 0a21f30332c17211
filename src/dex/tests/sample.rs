//! A small file that has every section.

use super::*;

pub const MARKER: &str = r#"~~R8{"backend":"dex","min-api":26}"#;

/// As the printer writes it.
pub const BODY: &str = r#".registers 20
.ins 3
:L0
    .line 7
    const-string v0, "a \"b\", #\\\n\u0000\ud800\u00e9"
    sget-wide v2, LA;->j:J
    .line 40
    invoke-polymorphic/range {v15 .. v19}, Ljava/lang/invoke/MethodHandle;->invoke([Ljava/lang/Object;)Ljava/lang/Object;, (JJ)V
:L3
    invoke-custom {v0}, call_site0  # "apply" (I)V by invoke-static@LB;->link()V
    const-method-handle v1, static-get@LA;->j:J
    const-method-type v1, ([[I)LB;
    add-int/2addr v0, v1
    packed-switch v0, {-1 -> :L0, 0 -> :L11}
    sparse-switch v0, {1 -> :L3, 200 -> :L11}
    .line 3
    fill-array-data v1, 1 [1, -2, 3]
    if-eq v0, v1, :L0
:L11
    return-void
.catch Ljava/io/IOException; {:L0 .. :L3} :L3
.catchall {:L0 .. :L3} :L11
.catchall {:L3 .. :L11} :L11
"#;

pub fn sample() -> Vec<u8> {
    use EncodedValue as V;
    let names = &mut Names::default();
    let link = names.parse_method("LB;->link()V").unwrap();
    let bootstrap = names.parse_method_handle("invoke-static@LB;->link()V").unwrap();
    let (name, proto) = (names.intern_string(&b"apply"[..]), names.parse_proto("(I)V").unwrap());
    names.add_call_site(CallSite { bootstrap, name, proto, arguments: vec![V::Int(5)] });

    let big = code(names, BODY);
    let mut big = method(names, "LA;->big(IJ)V", big);
    big.annotations = annotated(names, "LOnMethod;", V::Null);
    big.parameter_annotations = vec![None, annotated(names, "LOnParameter;", V::Boolean(true))];
    let small =
        code(names, ".registers 1\nconst-string v0, \"local\"\ncheck-cast v0, LB;\nreturn-void");
    // Line 9, no parameters, an entry, and v0 as the first string with the first type.
    let small = with_debug(small, &[9, 0, 0x0e, 0x03, 0, 1, 1, 0x2d, 0x05, 0, 0], true);
    let small = Method { access: Access::PUBLIC, ..method(names, "LA;->small()V", small) };

    let mut a = class(names, "LA;", vec![small, big]);
    a.superclass = names.parse_type("LB;");
    a.interfaces = vec![TypeId::CLONEABLE];
    a.source_file = Some(names.intern_string(&b"A.java"[..]));
    a.fields = vec![field(names, "LA;->j:J", Some(V::Long(-1))), field(names, "LA;->i:I", None)];
    a.fields.push(Field { access: Access::PRIVATE, ..field(names, "LA;->b:LB;", None) });
    a.fields[0].annotations = a.methods[1].annotations.clone();
    let (j, nested) = (a.fields[0].id, EncodedAnnotation { ty: a.ty, elements: Vec::new() });
    let numbers = [V::Byte(-1), V::Short(300), V::Char(9), V::Float(1 << 30), V::Double(1)];
    let members = [V::Field(j), V::Enum(j), V::Method(link), V::MethodHandle(bootstrap)];
    let others = [V::String(name), V::Type(a.ty), V::MethodType(proto), V::Annotation(nested)];
    a.annotations =
        annotated(names, "LOnClass;", V::Array([&numbers[..], &members, &others].concat()));

    let mut file = file(vec![a, class(names, "LB;", Vec::new())]);
    file.info.markers.push(names.intern_string(MARKER.as_bytes()));
    written(names, &file)
}
