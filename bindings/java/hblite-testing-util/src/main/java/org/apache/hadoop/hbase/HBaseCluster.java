package org.apache.hadoop.hbase;

import org.apache.hadoop.conf.Configuration;

/** Stands in for HBase's class, which compiled tests expect above MiniHBaseCluster. */
public abstract class HBaseCluster {
  private final Configuration conf;

  HBaseCluster(Configuration conf) {
    this.conf = conf;
  }

  public Configuration getConf() {
    return conf;
  }
}
