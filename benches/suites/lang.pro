# These tests hand their fixtures to code that lists or looks up members by reflection.
-keep class org.apache.commons.lang3.builder.*Test$** { <fields>; }
-keep class org.apache.commons.lang3.event.EventUtilsTest$* { <methods>; }
-keep class org.apache.commons.lang3.reflect.*Test$**, org.apache.commons.lang3.reflect.testbed.** { *; }
-keepclassmembers class org.apache.commons.lang3.builder.EqualsBuilder { void *register(...); }
