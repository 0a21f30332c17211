package app;

public class OnlyAService implements Runnable {
    @Override
    public void run() {
        System.out.println("served");
    }
}
