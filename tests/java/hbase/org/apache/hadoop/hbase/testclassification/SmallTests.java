package org.apache.hadoop.hbase.testclassification;

/** A category that HBaseClassTestRule reads, from a jar that is not published. */
public interface SmallTests {}
