package hblite.differential;

import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Runs inside HBase. Without its native library, Hadoop forks chmod for each file that it makes.
 */
public final class QuickFileSystem extends LocalFileSystem {
  public QuickFileSystem() {
    super(
        new RawLocalFileSystem() {
          @Override
          public void setPermission(Path path, FsPermission permission) {}
        });
  }
}
