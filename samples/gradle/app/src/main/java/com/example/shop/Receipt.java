package com.example.shop;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import java.util.Arrays;
import org.jsoup.Jsoup;

public final class Receipt {
    private static final String[] ORDERS = {
        "[{'name': '<b>green</b> tea', 'count': 3, 'cents': 250}, {'name': 'caf&eacute; pot', 'cents': 3499}]",
        "[{'name': 'cup', 'count': 'two'}]",
    };

    public static void main(String[] args) {
        System.out.print(text());
    }

    static String text() {
        Gson gson = new Gson();
        StringBuilder text = new StringBuilder();
        for (String order : ORDERS) {
            try {
                Item[] items = gson.fromJson(order, Item[].class);
                Arrays.sort(items, (a, b) -> Long.compare(b.cents, a.cents));
                long total = 0;
                for (Item item : items) {
                    item.name = Jsoup.parse(item.name).select("body").text();
                    text.append(gson.toJson(item)).append('\n');
                    total += item.count * item.cents;
                }
                text.append("to pay: ").append(Tier.price(total)).append('\n');
            } catch (JsonParseException error) {
                text.append("not an order: ").append(order).append('\n');
            }
        }
        return text.toString();
    }
}
