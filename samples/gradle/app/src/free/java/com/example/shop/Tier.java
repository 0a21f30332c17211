package com.example.shop;

final class Tier {
    static long price(long cents) {
        return cents;
    }
}
