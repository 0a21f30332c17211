package app;

public class OnlyInManifest extends android.app.Activity {}
