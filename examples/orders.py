"""A small ETL job to try Faro on: joins generated orders to their items, and sums by region."""

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("orders").getOrCreate()

orders = spark.range(0, 3_000_000, 1, 50).selectExpr(
    "id AS order_id", "pmod(hash(id), 5) AS region", "concat('customer ', id % 99991) AS customer"
)
items = spark.range(0, 12_000_000, 1, 100).selectExpr(
    "pmod(hash(id), 3000000) AS order_id", "id % 10000 AS cents"
)
orders.join(items, "order_id").createOrReplaceTempView("sales")
spark.sql(
    "SELECT region, sum(cents) AS cents, max(customer) AS last_customer"
    " FROM sales GROUP BY region ORDER BY region"
).show()
spark.stop()
