package howdah.reference.cluster;

import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import org.apache.commons.math3.distribution.ZipfDistribution;
import org.apache.commons.math3.random.Well19937c;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.Tool;

/**
 * {@code zipftext BYTES VOCABULARY EXPONENT FILE} writes synthetic text whose words follow Zipf's law, as those of a
 * language do. RandomTextWriter has only 1,000 words, so a combiner leaves the same of any amount of its text.
 */
final class ZipfText extends Configured implements Tool {
    private static final int WORDS_ON_A_LINE = 10;

    @Override
    public int run(String[] arguments) throws Exception {
        ZipfDistribution ranks =
                new ZipfDistribution(new Well19937c(1), Integer.parseInt(arguments[1]), Double.parseDouble(arguments[2]));
        try (OutputStream file = FileSystem.get(getConf()).create(new Path(arguments[3]))) {
            for (long left = Long.parseLong(arguments[0]), words = 1; left > 0; words++) {
                String word = "word" + ranks.sample() + (words % WORDS_ON_A_LINE == 0 ? "\n" : " ");
                file.write(word.getBytes(StandardCharsets.US_ASCII));
                left -= word.length();
            }
        }
        return 0;
    }
}
