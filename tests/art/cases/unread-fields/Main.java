// An object that reaches getDeclaredFields() keeps the fields that no live code reads.
// test prints: query=tea

import java.lang.reflect.*;
import java.util.*;

interface Described { String describe(); }

class Request implements Described {
    String query; int page; boolean safe;
    Request(String query, int page) { this.query = query; this.page = page; this.safe = page > 1; }
    public String describe() { return query + page + safe; }
}
class Start implements Described { public String describe() { return "start"; } }
class Stop implements Described { public String describe() { return "stop"; } }

public class Main {
    static Described last;

    static String toJson(Object object) throws Exception {
        Map<String, Object> map = new TreeMap<>();
        for (Field field : object.getClass().getDeclaredFields()) map.put(field.getName(), field.get(object));
        return map.toString();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 1; i < 3; i++) {
            last = i == 1 ? new Start() : new Stop();
            System.out.println(last.describe() + " " + toJson(i == 1 ? new Request("tea", args.length + 3) : args.length > 5 ? new Object() : new Request("tea" + i, i)));
        }
    }
}
