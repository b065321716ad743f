package howdah.reference.cluster;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.examples.RandomTextWriter;
import org.apache.hadoop.examples.Sort;
import org.apache.hadoop.examples.WordCount;
import org.apache.hadoop.examples.terasort.TeraGen;
import org.apache.hadoop.examples.terasort.TeraSort;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.SleepJob;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** The programs that a plan may name. All but two are Hadoop's own. */
final class Programs {
    private Programs() {}

    static void run(Configuration conf, List<String> words) throws Exception {
        Tool tool = switch (words.get(0)) {
            case "sleep" -> new SleepJob();
            case "teragen" -> new TeraGen();
            case "terasort" -> new TeraSort();
            case "randomtextwriter" -> new RandomTextWriter();
            case "sort" -> new Sort<>();
            case "wordcount" -> new WordCountTool();
            case "zipftext" -> new ZipfText();
            case "pagerank" -> new PageRank();
            default -> throw new IllegalArgumentException("There is no program " + words.get(0));
        };
        if (ToolRunner.run(conf, tool, words.stream().skip(1).toArray(String[]::new)) != 0) {
            throw new IOException(words.get(0) + " failed");
        }
    }

    /** The job of Hadoop's WordCount, whose own main method would end this process. */
    private static final class WordCountTool extends Configured implements Tool {
        @Override
        public int run(String[] arguments) throws Exception {
            Job job = Job.getInstance(getConf(), "word count");
            job.setJarByClass(WordCount.class);
            job.setMapperClass(WordCount.TokenizerMapper.class);
            job.setCombinerClass(WordCount.IntSumReducer.class);
            job.setReducerClass(WordCount.IntSumReducer.class);
            job.setOutputKeyClass(Text.class);
            job.setOutputValueClass(IntWritable.class);
            FileInputFormat.addInputPath(job, new Path(arguments[0]));
            FileOutputFormat.setOutputPath(job, new Path(arguments[1]));
            return job.waitForCompletion(true) ? 0 : 1;
        }
    }
}
