// Map.get may run the program's own code, which gets the Class.
// test min-api: 26
// test prints: safe=true

import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

interface Described { String describe(); }
class Start implements Described { public String describe() { return "start"; } }
class Stop implements Described { public String describe() { return "stop"; } }
// R8 takes describe() to be called, and so leaves the fields.
class Request implements Described {
    int page; boolean safe;
    Request(int page) { this.page = page; this.safe = page > 1; }
    public String describe() { return page + " " + safe; }
}
class FieldCache extends HashMap<Object, Field[]> {
    public Field[] get(Object key) { return key instanceof Class ? ((Class<?>) key).getDeclaredFields() : null; }
}
class Others {
    static Object m0(Map<Object, Object> map) { return map.get("0"); }
    static Object m1(Map<Object, Object> map) { return map.get("1"); }
    static Object m2(Map<Object, Object> map) { return map.get("2"); }
    static Object m3(Map<Object, Object> map) { return map.get("3"); }
    static Object m4(Map<Object, Object> map) { return map.get("4"); }
    static Object m5(Map<Object, Object> map) { return map.get("5"); }
    static Object m6(Map<Object, Object> map) { return map.get("6"); }
    static Object m7(Map<Object, Object> map) { return map.get("7"); }
    static Object m8(Map<Object, Object> map) { return map.get("8"); }
    static Object m9(Map<Object, Object> map) { return map.get("9"); }
    static Object m10(Map<Object, Object> map) { return map.get("10"); }
    static Object m11(Map<Object, Object> map) { return map.get("11"); }
    static Object m12(Map<Object, Object> map) { return map.get("12"); }
    static Object m13(Map<Object, Object> map) { return map.get("13"); }
    static Object m14(Map<Object, Object> map) { return map.get("14"); }
    static Object m15(Map<Object, Object> map) { return map.get("15"); }
    static Object m16(Map<Object, Object> map) { return map.get("16"); }
    static Object m17(Map<Object, Object> map) { return map.get("17"); }
    static Object m18(Map<Object, Object> map) { return map.get("18"); }
    static Object m19(Map<Object, Object> map) { return map.get("19"); }
    static Object m20(Map<Object, Object> map) { return map.get("20"); }
    static Object m21(Map<Object, Object> map) { return map.get("21"); }
    static Object m22(Map<Object, Object> map) { return map.get("22"); }
    static Object m23(Map<Object, Object> map) { return map.get("23"); }
    static Object m24(Map<Object, Object> map) { return map.get("24"); }
    static Object m25(Map<Object, Object> map) { return map.get("25"); }
    static Object m26(Map<Object, Object> map) { return map.get("26"); }
    static Object m27(Map<Object, Object> map) { return map.get("27"); }
    static Object m28(Map<Object, Object> map) { return map.get("28"); }
    static Object m29(Map<Object, Object> map) { return map.get("29"); }
    static Object m30(Map<Object, Object> map) { return map.get("30"); }
    static Object m31(Map<Object, Object> map) { return map.get("31"); }
    static Object m32(Map<Object, Object> map) { return map.get("32"); }
    static Object m33(Map<Object, Object> map) { return map.get("33"); }
    static Object m34(Map<Object, Object> map) { return map.get("34"); }
    static Object m35(Map<Object, Object> map) { return map.get("35"); }
    static Object m36(Map<Object, Object> map) { return map.get("36"); }
    static Object m37(Map<Object, Object> map) { return map.get("37"); }
    static Object m38(Map<Object, Object> map) { return map.get("38"); }
    static Object m39(Map<Object, Object> map) { return map.get("39"); }
    static Object m40(Map<Object, Object> map) { return map.get("40"); }
    static Object m41(Map<Object, Object> map) { return map.get("41"); }
    static Object m42(Map<Object, Object> map) { return map.get("42"); }
    static Object m43(Map<Object, Object> map) { return map.get("43"); }
    static Object m44(Map<Object, Object> map) { return map.get("44"); }
    static Object m45(Map<Object, Object> map) { return map.get("45"); }
    static Object m46(Map<Object, Object> map) { return map.get("46"); }
    static Object m47(Map<Object, Object> map) { return map.get("47"); }
    static Object m48(Map<Object, Object> map) { return map.get("48"); }
    static Object m49(Map<Object, Object> map) { return map.get("49"); }
}

public class Main {
    static Described last;

    static Map<Object, Field[]> cache;
    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 2; i++) {
            last = i == args.length ? new Start() : new Stop();
            System.out.println(last.describe());
        }
        Object request = args.length > 5 ? new Object() : new Request(args.length + 3);
        cache = args.length > 5 ? new TreeMap<>() : new FieldCache();
        for (Field field : cache.get(request.getClass())) System.out.println(field.getName() + "=" + field.get(request));
    }
}
