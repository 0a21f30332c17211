# JUnit finds tests by reflection. Everything else in the libraries and their tests is free to change.
-keep class SuiteRunner { public static void main(java.lang.String[]); }
-keep class org.junit.**, junit.**, org.hamcrest.** { *; }
-keep class **Test { public *; }
-keep class * extends junit.framework.TestCase { public *; }
-keepclasseswithmembers class * { @org.junit.** <methods>; }
-keepattributes *
