/** Gives Dexhone something to save, or it would leave a small input as it is. */
public class Ballast {
    interface Part { String text(); }

    /** Its text is noise, so that the deflated dex also shrinks without it. */
    static class Idle implements Part {
        public String text() {
            return "ieqh524yng5by1a2rogubbb8ayn1b7o259owoo3sb09glshv616mts56zc4pz0lx9xf26gk7zx5b4ctzkk6oam89oz"
                + "6ww3r9ay6i79n1d4x9m605w0wa88v3bol9lf9qcefb2arprhlwsekkq7krs3u54hbtyv0mqgq6n1bobzjck2618o72"
                + "o7bzu1dtindteettk0qia9cn3k6cymwgn1m5gys65buzsbkmuiv1nrgy9w858pecfikk8nrv6qxvvhsp5i9guc0eyj"
                + "ivhye9ofrxs8h3rgcsaaf0hcmp0kh2kpkg1y8s9q4ugnucbasu2zuzeeu3hqn84wql8ntmpxfrf2fvoytculutpvg8"
                + "fpobpzer9eebasw54jg6ue6lljjutg6sinj8cu9nlt18kdpqe219q8283azvkq5b0bdwiiiqrzzlfo5al7u62opu54"
                + "o0v9rode6xk6nttt9xk3fh6yljq1nd5zwy6k8c7fqgrfif2py1zku2i5nh180hsrpy9am72bbpqnlsj8mrtq2k8w50"
                + "hnynsgbha8sie6xt16w7uah22wt8zv5hyyn9ar6m370tk27mx7ay1zve5psb0jzrleawq08tj3q5k36cr6g1ewe2bk"
                + "6kfzrtn7npvree7x369dkt9rwoz9zl4qvoqpbzu1prmek2jq37kii2xtzphntegozu5glc";
        }
    }

    static class Left implements Part { public String text() { return "left"; } }
    static class Right implements Part { public String text() { return "right"; } }

    private static Part idle, used;

    public static String run(int n) {
        if (n > 5) idle = new Idle();
        if (n > 0) used = n > 1 ? new Left() : new Right();
        if (n > 9) idle = used;
        return used.text() + (idle instanceof Idle) + (idle instanceof Left) + (idle instanceof Right);
    }
}
