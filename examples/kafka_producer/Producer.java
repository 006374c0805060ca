// Sends each line of standard input to hebbflow as one turn, and prints what was sent.
// It knows nothing of hebbflow but schemas/hebbflow_schemas/json/turn.v1.json.
//
//   java -cp 'kafka/libs/*' Producer.java 127.0.0.1:9092 hebbflow.turns ana < lines.txt

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

public class Producer {
    public static void main(String[] args) throws Exception {
        if (args.length != 3) {
            System.err.println("Usage: java Producer.java BROKERS TOPIC USER < lines.txt");
            System.exit(2);
        }
        String topic = args[1], user = args[2], conversation = UUID.randomUUID().toString();
        Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "acks", "all");
        var lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        var out = new PrintStream(System.out, true, UTF_8);

        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            int number = 0;
            for (String text; (text = lines.readLine()) != null; ) {
                // A turn_id makes a second delivery a duplicate. Any key will do, or none.
                String turn = """
                    {"version": 1, "user_id": %s, "conversation_id": "%s", "turn_id": "%s", \
                    "role": "user", "timestamp": "%s", "text": %s}"""
                    .formatted(quoted(user), conversation, conversation + "-" + ++number, Instant.now(), quoted(text));
                producer.send(new ProducerRecord<>(topic, user, turn)).get();
                out.println(turn);
            }
        }
    }

    /** A JSON string. A real service would use its JSON library. */
    static String quoted(String text) {
        var json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            json.append(c == '"' || c == '\\' || c < ' ' ? "\\u%04x".formatted((int) c) : String.valueOf(c));
        }
        return json.append('"').toString();
    }
}
