package org.apache.hadoop.hbase;

import java.util.List;

/** Stands in for HBase's class. One process plays every part, so the numbers change nothing. */
public final class StartMiniClusterOption {
  private StartMiniClusterOption() {}

  public static Builder builder() {
    return new Builder();
  }

  /** As HBase's, less the calls that name Java classes for the server to run. */
  public static final class Builder {
    private Builder() {}

    public Builder numMasters(int count) {
      return this;
    }

    public Builder numAlwaysStandByMasters(int count) {
      return this;
    }

    public Builder numRegionServers(int count) {
      return this;
    }

    public Builder numDataNodes(int count) {
      return this;
    }

    public Builder numZkServers(int count) {
      return this;
    }

    public Builder numWorkers(int count) {
      return this;
    }

    public Builder createRootDir(boolean create) {
      return this;
    }

    public Builder createWALDir(boolean create) {
      return this;
    }

    public Builder rsPorts(List<Integer> ports) {
      throw HBaseTestingUtility.refuse("StartMiniClusterOption.rsPorts");
    }

    public StartMiniClusterOption build() {
      return new StartMiniClusterOption();
    }
  }
}
