package chat;

import java.util.function.IntSupplier;

/** Only a service file of this feature names it, and only this feature reads the base's table. */
public class Chat implements IntSupplier {
    @Override
    public int getAsInt() {
        return app.Rates.TABLE[2];
    }
}
