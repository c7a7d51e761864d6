-- The example database, served as `shop` when no folder of databases is set.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, category TEXT NOT NULL, price REAL NOT NULL);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers,
    product_id INTEGER NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL,
    ordered_on TEXT NOT NULL
);

INSERT INTO customers VALUES
    (1, 'Harbour Cafe', 'Lisbon'), (2, 'North Library', 'Oslo'), (3, 'Tram Depot', 'Lisbon'),
    (4, 'Hill School', 'Nairobi'), (5, 'Night Market', NULL), (6, 'Old Mill', 'Oslo');
INSERT INTO products VALUES
    (1, 'Kettle', 'kitchen', 24.5), (2, 'Mug', 'kitchen', 6), (3, 'Lamp', 'office', 31),
    (4, 'Notebook', 'office', 3.25), (5, 'Stapler', 'office', 6), (6, 'Trowel', 'garden', 11.75);
INSERT INTO orders VALUES
    (1, 1, 2, 24, '2025-01-08'), (2, 1, 1, 2, '2025-01-08'), (3, 2, 3, 6, '2025-02-14'),
    (4, 4, 4, 120, '2025-02-20'), (5, 3, 2, 10, '2025-03-03'), (6, 4, 5, 4, '2025-03-19'),
    (7, 5, 3, 3, '2025-04-01'), (8, 2, 4, 15, '2025-04-22'), (9, 1, 2, 12, '2025-05-30');
