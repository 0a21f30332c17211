# PrototypeFactory looks for a copy constructor by reflection.
-keepclassmembers class org.apache.commons.collections4.FactoryUtilsTest$* { <init>(...); }
