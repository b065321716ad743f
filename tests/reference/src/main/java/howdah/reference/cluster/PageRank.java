package howdah.reference.cluster;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;

/**
 * {@code pagerank PAGES ITERATIONS FOLDER} ranks the pages of a synthetic graph. Each iteration is a job that reads the
 * last one's output, in which a line is a page, a tab, its rank, a space and its links.
 */
final class PageRank extends Configured implements Tool {
    private static final int LINKS = 8;
    private static final double DAMPING = 0.85;

    static final class Spread extends Mapper<Text, Text, Text, Text> {
        @Override
        protected void map(Text page, Text value, Context context) throws IOException, InterruptedException {
            String[] rankAndLinks = value.toString().split(" ");
            String[] links = rankAndLinks[1].split(",");
            Text share = new Text(Float.toString(Float.parseFloat(rankAndLinks[0]) / links.length));
            for (String link : links) {
                context.write(new Text(link), share);
            }
            context.write(page, new Text(" " + rankAndLinks[1]));
        }
    }

    static final class Gather extends Reducer<Text, Text, Text, Text> {
        @Override
        protected void reduce(Text page, Iterable<Text> values, Context context)
                throws IOException, InterruptedException {
            double rank = 1 - DAMPING;
            String links = "";
            for (Text value : values) {
                if (value.charAt(0) == ' ') {
                    links = value.toString();
                } else {
                    rank += DAMPING * Float.parseFloat(value.toString());
                }
            }
            context.write(page, new Text((float) rank + links));
        }
    }

    @Override
    public int run(String[] arguments) throws Exception {
        writeGraph(Integer.parseInt(arguments[0]), new Path(arguments[2], "0"));
        for (int iteration = 1; iteration <= Integer.parseInt(arguments[1]); iteration++) {
            Job job = Job.getInstance(getConf(), "pagerank " + iteration);
            job.setJarByClass(PageRank.class);
            job.setInputFormatClass(KeyValueTextInputFormat.class);
            job.setMapperClass(Spread.class);
            job.setReducerClass(Gather.class);
            job.setOutputKeyClass(Text.class);
            job.setOutputValueClass(Text.class);
            FileInputFormat.addInputPath(job, new Path(arguments[2], Integer.toString(iteration - 1)));
            FileOutputFormat.setOutputPath(job, new Path(arguments[2], Integer.toString(iteration)));
            if (!job.waitForCompletion(true)) {
                return 1;
            }
        }
        return 0;
    }

    private void writeGraph(int pages, Path path) throws IOException {
        Random random = new Random(1);
        try (PrintStream file = new PrintStream(FileSystem.get(getConf()).create(path), false, StandardCharsets.UTF_8)) {
            for (int page = 0; page < pages; page++) {
                String links = random.ints(LINKS, 0, pages).mapToObj(Integer::toString).collect(Collectors.joining(","));
                file.print(page + "\t1.0 " + links + "\n");
            }
        }
    }
}
