package com.example.receipt;

import com.google.gson.Gson;

final class Flavor {
    /** Exports the receipt as JSON, and reads it back. */
    static String footer(Receipt receipt) {
        Gson gson = new Gson();
        String json = gson.toJson(receipt);
        return json + "\nExported " + gson.fromJson(json, Receipt.class).total() + " cents.";
    }
}
