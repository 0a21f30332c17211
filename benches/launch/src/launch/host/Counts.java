package launch.host;

import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.file.Files;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Counts what the app's own dex executes. A block counts whole when it is entered, so it ends at a call, which
 * may throw. What the library allocates does not count, but for the boxes that the app asks for.
 */
public final class Counts {
  /** A straight run of instructions, and what one run of it does. */
  static final class Block {
    final String method;
    final List<String> made = new ArrayList<>();
    int instructions, calls, fieldAccesses, bytes;

    Block(String method) { this.method = method; }
  }

  private static final int MOST_BLOCKS = 1 << 22, SHOWN = 400;
  private static final List<Block> blocks = new Vector<>();
  private static final AtomicLongArray runs = new AtomicLongArray(MOST_BLOCKS);
  private static final Map<String, Long> boxes = new ConcurrentHashMap<>();
  private static final AtomicLongArray extraBytes = new AtomicLongArray(1);
  static final Set<String> loaded = ConcurrentHashMap.newKeySet();

  static int add(Block block) {
    synchronized (blocks) { blocks.add(block); return blocks.size() - 1; }
  }

  /** As ART lays it out. Its objects start with 8 bytes, its arrays with 12, and both are aligned to 8. */
  static int size(char type) { return "JD".indexOf(type) >= 0 ? 8 : "ZB".indexOf(type) >= 0 ? 1 : "SC".indexOf(type) >= 0 ? 2 : 4; }
  static int aligned(long bytes) { return (int) (bytes + 7) & -8; }

  public static void enter(int block) { runs.incrementAndGet(block); }

  public static void array(Object array) {
    extraBytes.addAndGet(0, aligned(12 + (long) Array.getLength(array) * size(array.getClass().getName().charAt(1))));
  }

  /** Android keeps the same small boxes as the JVM. */
  public static void box(Object box, int block) {
    long value = box instanceof Character c ? c : box instanceof Number n ? n.longValue() : 0;
    if (!(box instanceof Float || box instanceof Double) && value >= -128 && value < 128) return;
    boxes.merge(box.getClass().getName() + " in " + blocks.get(block).method, 1L, Long::sum);
    extraBytes.addAndGet(0, 16);
  }

  /** Writes the totals so far into NAME.txt, and the places that allocate most into NAME-objects.txt. */
  public static void write(String name) throws IOException {
    long instructions = 0, calls = 0, fieldAccesses = 0, bytes = extraBytes.get(0);
    Map<String, Long> objects = new HashMap<>(boxes);
    Set<String> initializers = new HashSet<>();
    for (int id = 0; id < blocks.size(); id++) {
      Block block = blocks.get(id);
      long count = runs.get(id);
      if (count == 0) continue;
      instructions += count * block.instructions;
      calls += count * block.calls;
      fieldAccesses += count * block.fieldAccesses;
      bytes += count * block.bytes;
      for (String made : block.made) objects.merge(made + " in " + block.method, count, Long::sum);
      if (block.method.contains(".<clinit>")) initializers.add(block.method);
    }
    Files.write(Transcript.directory.resolve(name + ".txt"), List.of(
        "objects " + objects.values().stream().mapToLong(n -> n).sum(), "bytes " + bytes, "calls " + calls,
        "fields " + fieldAccesses, "instructions " + instructions, "loaded " + loaded.size(), "initialized " + initializers.size()));
    Files.write(Transcript.directory.resolve(name + "-objects.txt"), objects.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
        .limit(SHOWN).map(e -> e.getValue() + " " + e.getKey()).toList());
  }
}
