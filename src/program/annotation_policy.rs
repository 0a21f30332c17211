//! The kinds of annotation that a closed world drops.

bitflags::bitflags! {
    /// What goes. The flags with capitals inside are named as `-keepattributes` names them.
    #[derive(Clone, Copy, Default, Debug)]
    pub struct AnnotationPolicy: u16 {
        const RuntimeVisibleAnnotations = 1;
        const RuntimeInvisibleAnnotations = 1 << 1;
        const RuntimeVisibleParameterAnnotations = 1 << 2;
        const RuntimeInvisibleParameterAnnotations = 1 << 3;
        const Signature = 1 << 4;
        const InnerClasses = 1 << 5;
        const EnclosingMethod = 1 << 6;
        const Exceptions = 1 << 7;
        const MethodParameters = 1 << 8;
        const SourceDebugExtension = 1 << 9;
        const PermittedSubclasses = 1 << 10;
        const EXCEPTIONS_OF_INTERFACES = 1 << 11;
        const ALL_KOTLIN_METADATA = 1 << 12;
        const KOTLIN_METADATA_OF_UNKEPT_CLASSES = 1 << 13;
    }
}
