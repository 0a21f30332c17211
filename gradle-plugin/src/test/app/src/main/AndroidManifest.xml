<manifest xmlns:android="http://schemas.android.com/apk/res/android">
    <application>
        <activity android:name="app.OnlyInManifest" />
    </application>
</manifest>
