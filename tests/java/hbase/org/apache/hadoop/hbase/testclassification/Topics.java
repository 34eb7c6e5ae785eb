// Categories that only annotations name, so they need not be public.
package org.apache.hadoop.hbase.testclassification;

interface ClientTests {}

interface FilterTests {}

interface FlakeyTests {}

interface MiscTests {}

interface RegionServerTests {}
