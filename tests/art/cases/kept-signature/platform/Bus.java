package platform;

/** Gives an event to the methods that take its type, as EventBus does. */
public class Bus {
    public static void post(Object subscriber, Object event) throws Exception {
        for (java.lang.reflect.Method method : subscriber.getClass().getDeclaredMethods()) {
            method.setAccessible(true);
            if (method.getParameterTypes()[0].isInstance(event)) method.invoke(subscriber, event);
        }
    }
}
