package chat;

/** Only a service file of this feature names it, and only this feature reads the base's table. */
public class Chat implements Runnable {
    @Override
    public void run() {
        System.out.println("chat " + app.Rates.TABLE[2]);
    }
}
