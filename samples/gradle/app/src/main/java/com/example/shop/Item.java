package com.example.shop;

import com.google.gson.annotations.SerializedName;

final class Item {
    @SerializedName("name") String name;
    @SerializedName("count") int count = 1;
    @SerializedName("cents") long cents;
}
