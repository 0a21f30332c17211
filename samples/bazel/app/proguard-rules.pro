-keep class com.example.receipt.Main {
    public static void main(java.lang.String[]);
}

# Gson finds these by reflection.
-keep class com.example.receipt.Receipt, com.example.receipt.Receipt$Item {
    <fields>;
}

# Only compilers read these annotations on Gson's classes.
-dontwarn com.google.errorprone.annotations.**
