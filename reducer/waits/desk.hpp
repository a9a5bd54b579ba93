#pragma once

#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "reducer/model/ids.hpp"
#include "reducer/tree/directory.hpp"
#include "reducer/tree/outbox.hpp"
#include "reducer/tree/shape.hpp"

namespace laggard {

/// An agent's means of talking to the others.
struct Network {
  const TreeShape& shape;
  Directory& directory;
  Outbox& outbox;
};

inline RowKey key_of_question(const wire::PostQuestion& question) {
  return combine_ids(combine_ids(question.channel(), question.number()),
                     combine_ids(question.rank(), question.tag()));
}

inline RowKey key_of_question(const wire::ChainQuestion& question) {
  return combine_ids(question.rank(), question.tick_index());
}

inline RowKey key_of_question(const wire::TrailQuestion& question) {
  return combine_ids(question.rank(), question.whole() ? 1 : 0);
}

inline RowKey key_of_question(const wire::TargetQuestion& question) {
  return combine_ids(
      combine_ids(question.lock(), question.is_exclusive() ? 1 : 0),
      combine_ids(combine_ids(question.target(), question.waiter()), question.tick_index()));
}

inline auto& add_to(wire::Exchange& to, const wire::TargetQuestion&) {
  return *to.add_target_questions();
}
inline auto& add_to(wire::Exchange& to, const wire::TargetAnswer&) {
  return *to.add_target_answers();
}
inline auto& add_to(wire::Exchange& to, const wire::PostQuestion&) {
  return *to.add_post_questions();
}
inline auto& add_to(wire::Exchange& to, const wire::PostAnswer&) {
  return *to.add_post_answers();
}
inline auto& add_to(wire::Exchange& to, const wire::ChainQuestion&) {
  return *to.add_chain_questions();
}
inline auto& add_to(wire::Exchange& to, const wire::ChainAnswer&) {
  return *to.add_chain_answers();
}
inline auto& add_to(wire::Exchange& to, const wire::TrailQuestion&) {
  return *to.add_trail_questions();
}
inline auto& add_to(wire::Exchange& to, const wire::TrailAnswer&) {
  return *to.add_trail_answers();
}

/// One window's questions of one kind, in both directions. Each is sent once however many ask it,
/// so a question that all nodes have costs each edge of the tree one message.
template <class Question, class Answer>
class Desk {
 public:
  Desk(Outbox& outbox, std::uint64_t window) : outbox_(outbox), window_(window) {}

  /// The answer if it has come. Otherwise asks `next_hop()`, unless that is kNoAgent.
  template <class NextHop>
  const Answer* ask(const Question& question, NextHop next_hop) {
    const RowKey key = key_of_question(question);
    if (const auto entry = asked_.find(key); entry != asked_.end()) {
      return entry->second ? &*entry->second : nullptr;
    }
    if (const AgentId agent = next_hop(); agent != kNoAgent) {
      asked_.try_emplace(key);
      post(agent, question) = question;
    }
    return nullptr;
  }

  template <class Questions, class Answers>
  void receive(AgentId from, const Questions& questions, const Answers& answers) {
    for (const Question& question : questions) {
      open_.push_back({from, question});
    }
    for (const Answer& answer : answers) {
      asked_[answer.key()] = answer;
    }
    traffic_ += questions.size() + answers.size();
  }

  /// Replies to each question for which `look_up` has an answer by now.
  template <class LookUp>
  void serve(LookUp look_up) {
    std::erase_if(open_, [&](const Open& open) {
      std::optional<Answer> answer = look_up(open.question);
      if (answer) {
        answer->set_key(key_of_question(open.question));
        post(open.asker, *answer) = std::move(*answer);
      }
      return answer.has_value();
    });
  }

  [[nodiscard]] std::size_t traffic() const { return traffic_; }

 private:
  struct Open {
    AgentId asker = 0;
    Question question;
  };

  template <class Item>
  Item& post(AgentId agent, const Item& item) {
    ++traffic_;
    return add_to(outbox_.exchange_with(agent, window_), item);
  }

  Outbox& outbox_;
  std::uint64_t window_;
  std::unordered_map<RowKey, std::optional<Answer>> asked_;
  std::vector<Open> open_;
  std::size_t traffic_ = 0;
};

template <class Answer>
std::optional<Answer> copy_if_known(const Answer* answer) {
  return answer == nullptr ? std::nullopt : std::optional(*answer);
}

}  // namespace laggard
