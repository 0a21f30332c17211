<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="com.example.plugins">
    <application>
        <activity android:name="cases.Plugins$InManifest" android:exported="false" />
    </application>
</manifest>
