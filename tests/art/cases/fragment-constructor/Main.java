// R8 keeps the constructor of a fragment, which only the platform calls.
// test min-api: 21
// test prints: ON_START for MainActivity

import android.app.Fragment;

public class Main {
    public static void main(String[] args) {
        // R8 calls Fragment.<init> here, and keeps ReportFragment.<init>() uncalled, for the platform.
        Fragment fragment = new ReportFragment();
        fragment.setArguments("MainActivity");
        fragment.onStart();
        try {
            Fragment.restore(fragment).onStart();
        } catch (Exception e) {
            System.out.println("Unable to instantiate fragment: " + e.getClass().getName());
        }
    }
}
