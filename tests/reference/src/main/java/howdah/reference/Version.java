package howdah.reference;

import org.apache.hadoop.util.VersionInfo;

/** Prints the release of Hadoop that the harness runs. */
public final class Version {
    private Version() {}

    public static void main(String[] arguments) {
        System.out.println(VersionInfo.getVersion());
    }
}
