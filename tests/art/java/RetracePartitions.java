import com.android.tools.r8.retrace.PartitionMappingSupplier;
import com.android.tools.r8.retrace.Retrace;
import com.android.tools.r8.retrace.RetraceCommand;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** R8's retracer on a mapping.prt, which its command line does not take: MAPPING TRACE. */
public class RetracePartitions {
    public static void main(String[] arguments) throws IOException {
        try (ZipFile archive = new ZipFile(arguments[0])) {
            var mapping = PartitionMappingSupplier.builder()
                    .setMetadata(read(archive, "METADATA"))
                    .setMappingPartitionFromKeySupplier(name -> read(archive, name))
                    .build();
            Retrace.run(RetraceCommand.builder()
                    .setMappingSupplier(mapping)
                    .setStackTrace(Files.readAllLines(Path.of(arguments[1])))
                    .setRetracedStackTraceConsumer(lines -> lines.forEach(System.out::println))
                    .build());
        }
    }

    private static byte[] read(ZipFile archive, String name) {
        ZipEntry entry = archive.getEntry(name);
        try {
            return entry == null ? null : archive.getInputStream(entry).readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
