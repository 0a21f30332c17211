-keep class com.example.receipt.Main {
    public static void main(java.lang.String[]);
}

# Gson finds these by reflection.
-keep class com.example.receipt.Receipt, com.example.receipt.Receipt$Item {
    <fields>;
}

-dontwarn com.google.errorprone.annotations.**
