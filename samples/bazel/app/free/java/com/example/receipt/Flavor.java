package com.example.receipt;

final class Flavor {
    static String footer(Receipt receipt) {
        return "The paid app exports these " + receipt.items.size() + " items.";
    }
}
