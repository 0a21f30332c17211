// With -shrinkunusedprotofields, R8 keeps the fields that a message's schema names.
// test jar: protobuf-javalite.jar
// test min-api: 26
// test prints: n u

import com.google.protobuf.Option;

public class Main {
    public static void main(String[] args) throws Exception {
        // name: "n", value { type_url: "u" }
        Option option = Option.parseFrom(new byte[] {10, 1, 'n', 18, 3, 10, 1, 'u'});
        System.out.println(option.getName() + " " + option.getValue().getTypeUrl());
    }
}
