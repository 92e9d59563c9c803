create table if not exists matches (id serial primary key, article text, latency_ms integer not null);
insert into matches (article, latency_ms) values ('export', 1250), ('logo', 0);
