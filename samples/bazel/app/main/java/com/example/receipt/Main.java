package com.example.receipt;

/** Prints what the activity shows, for a runtime without a screen. */
public final class Main {
    public static void main(String[] arguments) {
        System.out.println(Receipt.example().describe(3));
    }
}
