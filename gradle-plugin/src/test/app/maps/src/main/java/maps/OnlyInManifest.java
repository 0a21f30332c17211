package maps;

public class OnlyInManifest extends android.app.Activity {}
