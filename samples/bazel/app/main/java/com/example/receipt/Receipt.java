package com.example.receipt;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A bill that several people share. */
final class Receipt {
    static final class Item {
        final String name;
        final int cents;
        final int count;

        Item(String name, int cents, int count) {
            this.name = name;
            this.cents = cents;
            this.count = count;
        }
    }

    final List<Item> items = new ArrayList<>();

    static Receipt example() {
        Receipt receipt = new Receipt();
        receipt.items.add(new Item("Soup", 650, 2));
        receipt.items.add(new Item("Noodles", 1190, 3));
        receipt.items.add(new Item("Tea", 280, 3));
        return receipt;
    }

    int total() {
        int total = 0;
        for (Item item : items) {
            total += item.cents * item.count;
        }
        return total;
    }

    /** The first people pay the cents that do not divide. */
    int[] shares(int people) {
        int[] shares = new int[people];
        for (int person = 0; person < people; person++) {
            shares[person] = total() / people + (person < total() % people ? 1 : 0);
        }
        return shares;
    }

    String describe(int people) {
        StringBuilder text = new StringBuilder();
        for (Item item : items) {
            text.append(line(item.count + " x " + item.name, item.cents * item.count));
        }
        text.append(line("Total", total()));
        for (int share : shares(people)) {
            text.append(line("Share", share));
        }
        return text.append(Flavor.footer(this)).toString();
    }

    private static String line(String label, int cents) {
        return String.format(Locale.ROOT, "%-12s %3d.%02d\n", label, cents / 100, cents % 100);
    }
}
