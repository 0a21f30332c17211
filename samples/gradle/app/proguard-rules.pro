# Lets the app's code run without a screen: dalvikvm -cp app.apk com.example.shop.Receipt
-keep class com.example.shop.Receipt {
    public static void main(java.lang.String[]);
}

# jsoup is compiled against these annotations, and does not bring them.
-dontwarn org.jspecify.annotations.*
