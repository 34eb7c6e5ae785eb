package example;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Looks up the customer of each order in one HBase table, keeps a running total for each city in
 * another, and then reads the totals back. Takes the ZooKeeper quorum, such as 127.0.0.1:2181.
 */
public final class Orders {
  private Orders() {}

  public static void main(String[] arguments) throws Exception {
    // Flink runs in this process, and listens on loopback only.
    Configuration local = new Configuration();
    local.setString("parallelism.default", "2");
    local.setString("rest.bind-address", "127.0.0.1");
    local.setString("jobmanager.bind-host", "127.0.0.1");
    local.setString("taskmanager.bind-host", "127.0.0.1");
    // Hadoop's shutdown hook holds on to a job's class loader.
    local.setString("classloader.check-leaked-classloader", "false");
    TableEnvironment flink = TableEnvironment.create(local);

    String hbase = "'connector' = 'hbase-2.2', 'zookeeper.quorum' = '" + arguments[0] + "'";
    flink.executeSql(
        """
        CREATE TABLE customers (id STRING, info ROW<city STRING>, PRIMARY KEY (id) NOT ENFORCED)
        WITH (%s, 'table-name' = 'customers', 'lookup.async' = 'true')
        """
            .formatted(hbase));
    flink.executeSql(
        """
        CREATE TABLE sales (
          city STRING, `sum` ROW<orders BIGINT, cents BIGINT>, PRIMARY KEY (city) NOT ENFORCED)
        WITH (%s, 'table-name' = 'sales')
        """
            .formatted(hbase));
    flink.executeSql(
        """
        CREATE TABLE orders (
          cents BIGINT, customer AS 'c' || CAST(MOD(cents, 4) AS STRING), arrived AS PROCTIME())
        WITH ('connector' = 'datagen', 'fields.cents.kind' = 'sequence',
          'fields.cents.start' = '1', 'fields.cents.end' = '1000')
        """);

    flink
        .executeSql(
            """
            INSERT INTO sales
            SELECT city, ROW(orders, cents) FROM (
              SELECT c.info.city AS city, COUNT(*) AS orders, SUM(cents) AS cents
              FROM orders JOIN customers FOR SYSTEM_TIME AS OF arrived AS c ON customer = c.id
              GROUP BY c.info.city)
            """)
        .await();
    flink.executeSql("SELECT city, `sum`.orders, `sum`.cents FROM sales").print();
  }
}
